version: 1
title: A dead event takes effect once it is redelivered
about: The receiver is down for a day, and the provider gives up after 12 attempts. Someone then asks for the event again.
provider: bolivar
steps:
  - receiver: 503
  - emit: settled
  - advance: 24h
  - expect: {attempts: 12, status: dead, sink: 0}
  - receiver: ok
  - retry: settled
  - expect: {attempts: 13, status: published, like: settled}
