from django.dispatch import Signal

# Someone has changed how they get into their own account. It carries `user`, and `what` in words for the log.
access_changed = Signal()
