# docker build --file deploy/Dockerfile --tag scission .
# `cargo xtask image` makes an image of the same files without a Docker daemon.
FROM node:22-bookworm-slim AS node
FROM mambaorg/micromamba:2 AS micromamba

FROM rust:1.95-bookworm AS build
COPY --from=node /usr/local /usr/local
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /source
COPY . .
RUN cargo xtask rootfs /rootfs

FROM scratch
COPY --from=build /rootfs /
USER 65532:65532
ENTRYPOINT ["/usr/bin/scission"]
