# The image holds one static binary, and needs no registry to build:
#
#   CGO_ENABLED=0 GOOS=linux go build ./cmd/paydrill
#   docker build -t paydrill .
#
# The CA roots are compiled into the binary.

FROM scratch AS folders
WORKDIR /folders/data
WORKDIR /folders/tmp
WORKDIR /folders/work

FROM scratch
COPY --from=folders --chown=65532:65532 /folders /
COPY paydrill /usr/local/bin/paydrill
USER 65532:65532
# Key pairs go beside the data, so one volume keeps both.
ENV XDG_CACHE_HOME=/data/cache
WORKDIR /work
# "No such file or directory" here means that the binary was built without CGO_ENABLED=0.
RUN ["paydrill", "--version"]
EXPOSE 4780
HEALTHCHECK --interval=2s --timeout=10s --retries=15 CMD ["paydrill", "health"]
ENTRYPOINT ["paydrill"]
CMD ["serve", "--listen", "0.0.0.0:4780", "--data", "/data"]
