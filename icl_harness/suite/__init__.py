"""One score for a model: a frozen suite of tasks, each climbed by depth."""
