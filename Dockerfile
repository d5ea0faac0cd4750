FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/usr/bin/hookonce ./cmd/hookonce
RUN install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt \
    && install -d -m 1777 /out/tmp \
    && install -d /empty

FROM scratch
COPY --from=build /out /
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
# The default config file and the default store are both found in the working directory.
WORKDIR /data
VOLUME /data
EXPOSE 8080 8081
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["/usr/bin/hookonce", "health"]
ENTRYPOINT ["/usr/bin/hookonce"]
CMD ["serve"]
