# Any image with Go, a shell and CA certificates at the usual path will do.
ARG BUILDER=docker.io/library/golang:1.26

FROM --platform=$BUILDPLATFORM $BUILDER AS build
ARG TARGETARCH
ARG VERSION=dev
ARG BUILD_FLAGS=-trimpath
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd cmd
COPY internal internal
COPY pkg pkg
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build $BUILD_FLAGS -buildvcs=false \
    -ldflags "-s -w -X github.com/rollout-gate/rollout-gate/internal/cli.version=$VERSION" \
    -o /rollout-gate ./cmd/rollout-gate

FROM scratch
ARG VERSION=dev
ARG REVISION
ARG SOURCE=https://github.com/rollout-gate/rollout-gate
LABEL org.opencontainers.image.title="rollout-gate" \
      org.opencontainers.image.description="Follows a Kubernetes rollout to a verdict, and says why when it fails" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.source="$SOURCE" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /rollout-gate /usr/local/bin/rollout-gate
ENV PATH=/usr/local/bin:/usr/bin:/bin
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/rollout-gate"]
