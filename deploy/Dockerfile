# Build from the root of the repository: docker build -f deploy/Dockerfile .
FROM golang:1.26 AS build
WORKDIR /src
ENV GOWORK=off
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=
RUN make static DIST=/out VERSION="$VERSION"
# Further workers, as static programs.
RUN if [ -d deploy/workers ]; then cp deploy/workers/approval-* /out/bin/; fi
# A new volume takes its owner from the directory that it is mounted on. Edge and each worker have one for their token.
RUN mkdir -p /volumes/var/lib/approvald /volumes/run/approvald && \
    for program in /out/bin/approval-*; do mkdir -p "/volumes/run/tokens/${program#/out/bin/approval-}"; done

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
