# Build from the root of the repository: docker build -f deploy/Dockerfile .
FROM golang:1.26 AS build
WORKDIR /src
ENV GOWORK=off
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=
RUN make static DIST=/out VERSION="$VERSION"
# A new volume takes its owner from the directory that it is mounted on.
RUN mkdir -p /volumes/var/lib/approvald /volumes/run/approvald \
      /volumes/run/tokens/edge /volumes/run/tokens/telegram /volumes/run/tokens/qq

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/share/zoneinfo/ /usr/share/zoneinfo/
COPY --from=build /out/bin/ /usr/bin/
COPY --from=build --chown=65532:65532 /volumes/ /
ENV PATH=/usr/bin
ENV APPROVALD_STATE_DIR=/var/lib/approvald
ENV APPROVALD_SOCKET=/run/approvald/approvald.sock
USER 65532:65532
CMD ["approvald", "serve"]
