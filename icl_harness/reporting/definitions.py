"""The definitions that several captions give, on the page and in the terminal."""

HIT_AT_K = (
    "Hit@1 is the share of replies with the right answer. Hit@k is the chance that at least one "
    "of k replies to a problem has it."
)
VALID_AND_EXACT = (
    "A reply is valid if it shows steps, none of them is false, and its answer is right. It is "
    "exact if it also follows the task's rules from each line to the next."
)
LINES_READ = (
    "Lines read is the share of the lines of work (those with a number, a string or a name from "
    "the task) that the checker could read."
)
NOT_LOCATED = (
    "An error is not located (unlocated) when the answer is wrong but the line at fault was not "
    "found, so its kind is unknown."
)
