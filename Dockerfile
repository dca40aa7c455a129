# Any Debian image with Python 3.11 or later and pip.
ARG BASE=python:3.13-slim

FROM $BASE AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/triage UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The dependencies get a layer of their own, so that a change to the code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --quiet --frozen --no-dev --extra s3 --no-install-project
COPY . .
RUN uv sync --quiet --frozen --no-dev --extra s3 --no-editable

FROM $BASE
RUN useradd --uid 1000 --create-home triage && install --directory --owner triage --mode 700 /data
COPY --from=build /opt/triage /opt/triage
ENV PATH=/opt/triage/bin:$PATH TRIAGE_DATA_DIR=/data TRIAGE_URL=http://localhost:8000
USER triage
WORKDIR /home/triage
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["triage"]
CMD ["serve", "--host", "0.0.0.0"]
