# Build it from the root of the repository:
#   docker build -f deploy/Dockerfile --build-arg VERSION=v1.2.3 -t cloudpilot-console .

# Go cross-compiles, so this stage runs natively whatever the target is.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    runners=/out/usr/lib/cloudpilot-console/runners && \
    bash scripts/build-runners.sh "$runners" "$VERSION" && \
    mkdir /out/usr/bin && mv "$runners/cloudpilot-console_${TARGETOS}_$TARGETARCH" /out/usr/bin/cloudpilot-console && \
    install -D -m 644 LICENSE /out/licenses/LICENSE && \
    bash scripts/notices.sh >/out/licenses/THIRD-PARTY-NOTICES.txt && \
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt

# There is no PostgreSQL here, so CONSOLE_DATABASE_URL is needed. The console then writes no file.
FROM scratch
ARG VERSION
LABEL org.opencontainers.image.title="cloudpilot-console" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /out/ /
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV CONSOLE_LISTEN=:8080
ENV CONSOLE_RUNNER_DIR=/usr/lib/cloudpilot-console/runners
EXPOSE 8080
ENTRYPOINT ["/usr/bin/cloudpilot-console"]
CMD ["serve"]
