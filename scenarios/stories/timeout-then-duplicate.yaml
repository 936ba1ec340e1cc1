version: 1
title: A retry after a timeout does not credit twice
about: The receiver does the work but answers too late, so the provider sends the event again.
check: duplicate/once-retry
steps:
  - receiver: [timeout, ok]
  - emit: settled
    events: all
  - retry: settled
  - expect: {response: accepted, like: settled}
