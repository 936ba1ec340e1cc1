version: 1
title: Once there is a key, unsigned retries are refused
about: An event is first sent before the rail has a key, so its retries stay unsigned. The receiver has the key by then, and must take only signed events.
provider: rivopay
check: signature/unsigned-before-key
steps:
  - key: none
  - receiver: down
  - emit: settled
    payment: before
  - key: register
  - receiver: ok
  - emit: settled
    payment: after
  - expect: {response: accepted, sink: {unsigned: 0}, like: settled}
    payment: after
  - advance: 5s
  - expect: {response: refused, sink: {unsigned: 1}}
    payment: before
