"""Facts about values: how uniform they are, their ranges, how long they live and what they feed.

Each is worked out on demand: `code.shared(Uniformity).of(value)` visits only what that value depends on.
"""
