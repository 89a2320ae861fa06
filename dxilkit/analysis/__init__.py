"""Facts derived from the IR: control flow, dominators, loops, calls and uses."""
