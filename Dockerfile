# Any image with Go, a shell and CA certificates at the usual path will do. The tools target also needs curl and tar.
ARG BUILDER=docker.io/library/golang:1.26
# The image that the tools target adds to, such as one with a cloud's credential plugin.
ARG BASE=scratch

FROM --platform=$BUILDPLATFORM $BUILDER AS download
ARG TARGETARCH
ARG HELM_VERSION=v4.2.0
ARG HELM_URL=https://get.helm.sh
ARG KUBECTL_VERSION=v1.34.3
ARG KUBECTL_URL=https://dl.k8s.io/release
# Without these, each download is checked against the checksum that is published beside it.
ARG HELM_SHA256
ARG KUBECTL_SHA256
WORKDIR /download
RUN set -e; \
    get() { curl --fail --silent --show-error --location --retry 3 "$@"; }; \
    get_checked() { \
        get --output "$1" "$2"; \
        checksum=${3:-$(get "$2.sha256")}; \
        echo "$checksum  $1" | sha256sum -c; \
    }; \
    get_checked helm.tar.gz "$HELM_URL/helm-$HELM_VERSION-linux-$TARGETARCH.tar.gz" "$HELM_SHA256"; \
    get_checked kubectl "$KUBECTL_URL/$KUBECTL_VERSION/bin/linux/$TARGETARCH/kubectl" "$KUBECTL_SHA256"; \
    tar -xzf helm.tar.gz --no-same-owner "linux-$TARGETARCH/helm"; \
    install -d -m 1777 /tools/tmp; \
    install -d /tools/usr/local/bin; \
    install "linux-$TARGETARCH/helm" kubectl /tools/usr/local/bin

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

FROM $BASE AS tools
ARG VERSION=dev
ARG REVISION
ARG SOURCE=https://github.com/rollout-gate/rollout-gate
LABEL org.opencontainers.image.title="rollout-gate" \
      org.opencontainers.image.description="rollout-gate with Helm and kubectl, to deploy, gate and roll back in one step" \
      org.opencontainers.image.source="$SOURCE" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION"
# Go programs read this path only if the usual ones are absent, so a base image's own certificates win.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/cacert.pem
COPY --from=download /tools/ /
COPY --from=build /rollout-gate /usr/local/bin/rollout-gate
# Helm and kubectl keep their caches in the home folder, which any user must be able to write.
ENV HOME=/tmp PATH=/usr/local/bin:$PATH
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/rollout-gate"]

# The last stage is the default target.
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
ENV GATE_MISSING_PROGRAM_ADVICE="the default image only gates, and the tools image (make image IMAGE_TARGET=tools) adds Helm and kubectl"
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/rollout-gate"]
