# syntax=docker/dockerfile:1
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked --bin vtranslate && strip -o /vtranslate target/release/vtranslate

# The load test, for loadtest/job.yaml: docker build --target loadtest .
FROM build AS build-loadtest
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked --workspace --bin vtranslate-loadtest && \
    strip -o /vtranslate-loadtest target/release/vtranslate-loadtest

FROM gcr.io/distroless/cc-debian12:nonroot AS loadtest
COPY --from=build-loadtest /vtranslate-loadtest /usr/local/bin/vtranslate-loadtest
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/vtranslate-loadtest"]

# The same Debian release as above, so that its glibc fits. It has no shell and no package manager.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /vtranslate /usr/local/bin/vtranslate
COPY LICENSE /usr/share/doc/vtranslate/LICENSE
# A number, since the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
# On a node that gives huge pages to every process, they would multiply the resident memory.
ENV MIMALLOC_ALLOW_THP=0
EXPOSE 50051 9464
ENTRYPOINT ["/usr/local/bin/vtranslate"]
CMD ["--help"]
