version: 1
title: A retry that overlaps a slow attempt does not credit twice
about: The provider gives up on an attempt that is still running, and its retry arrives before that one has been recorded.
check: duplicate/once-overlap
rounds: 5
steps:
  - overlap: settled
    events: all
  - retry: unaccepted
  - expect: {status: published, like: settled}
