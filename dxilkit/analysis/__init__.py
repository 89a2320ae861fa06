"""Facts derived from the IR: control flow, dominators, loops, calls, uses, and the solver for facts about values."""
