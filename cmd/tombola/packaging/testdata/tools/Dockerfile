# The image with a token's module added, and a TCP forwarder.
ARG IMAGE
FROM ${IMAGE}
USER root
RUN apt-get update && apt-get install -y --no-install-recommends softhsm2 socat
USER 10001:10001
