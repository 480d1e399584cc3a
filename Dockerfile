FROM python:3.11-slim AS build
RUN python -m venv /opt/cliquefit
COPY . /source
RUN /opt/cliquefit/bin/pip install --no-cache-dir /source

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 cliquefit && install -d -o cliquefit /data
COPY --from=build /opt/cliquefit /opt/cliquefit
ENV PATH=/opt/cliquefit/bin:$PATH \
    CLIQUEFIT_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/home/cliquefit/kernels
USER 10001
WORKDIR /home/cliquefit
# The kernels suit the processor that builds the image. On another kind, a container compiles its own at start.
RUN python -c "from core.fitting.warm_up import warm_up; warm_up(everything=True)"
EXPOSE 8000
ENTRYPOINT ["cliquefit"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
