# The image of the receiver in examples/go:
#
#   CGO_ENABLED=0 GOOS=linux go build -o examples/compose/receiver ./examples/go
#   docker build -t receiver examples/compose

FROM scratch
COPY receiver /receiver
# On 127.0.0.1, its default, no other container could reach it.
ENV LISTEN_HOST=0.0.0.0 DATABASE=/receiver.db
ENTRYPOINT ["/receiver"]
