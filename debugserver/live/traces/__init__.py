"""Noting every change to some entities: `subjects` and `filters` say which, and `tracer` fills the `log`."""
