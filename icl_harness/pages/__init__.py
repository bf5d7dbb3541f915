"""The kit that every report is made with: a page, figures and text tables."""
