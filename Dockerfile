# The base's glibc must be no older than the builder's, since the binary links to it.
ARG GO_IMAGE=golang:1.27-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
# A PKCS #11 module is a shared library, and only a cgo build can load one.
RUN CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /tombola ./cmd/tombola

FROM ${BASE_IMAGE}
# OpenSC's module, and the library with which it reaches the host's pcscd.
RUN apt-get update \
 && apt-get install -y --no-install-recommends opensc-pkcs11 libpcsclite1 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --no-log-init --home-dir /data --shell /usr/sbin/nologin tombola \
 && install -d -o tombola -g tombola -m 700 /data
COPY --from=build /tombola /usr/local/bin/tombola

# By number, so that an orchestrator can tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
ENV TOMBOLA_HOME=/data \
    TOMBOLA_LISTEN=/ip4/0.0.0.0/tcp/4001,/ip6/::/tcp/4001
EXPOSE 4001
ENTRYPOINT ["tombola"]
CMD ["--help"]
