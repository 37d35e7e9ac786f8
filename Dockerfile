# Treadle's Python package and C library. For a GPU: docker run --gpus all IMAGE
FROM python:3.12-slim-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends cmake dpkg-dev file g++ ninja-build
COPY . /treadle
WORKDIR /treadle
RUN cmake -B build -G Ninja && cmake --build build && cpack --config build/CPackConfig.cmake -B /out
RUN pip wheel --no-deps --wheel-dir /out .

FROM python:3.12-slim-bookworm
# cuda12 suits drivers older than 580.
ARG EXTRAS=cuda13,video
# On the CPU, kernels are compiled with g++.
RUN --mount=from=build,source=/out,target=/out \
    apt-get update && apt-get install -y --no-install-recommends g++ /out/*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir "$(echo /out/*.whl)[$EXTRAS]"
# NVIDIA's wheels put NVRTC where only Python looks. This shows it to C programs too.
RUN find /usr/local/lib -name 'libnvrtc.so*' -printf '%h\n' >/etc/ld.so.conf.d/nvrtc.conf && ldconfig
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
CMD ["treadle", "info"]
