"""The debug server. A request travels socket → mailbox → command → world, and its reply comes back."""
