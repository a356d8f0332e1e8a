# The site and its workers: one image, two commands. compose.yaml runs both.
ARG BASE=python:3.13-slim-bookworm
FROM $BASE

# Playwright's driver needs libatomic1.
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        chromium-headless-shell fontconfig fonts-liberation fonts-dejavu-core fonts-noto-color-emoji git libatomic1 \
    && rm -rf /var/lib/apt/lists/*

ENV PATH=/opt/anchorboard/bin:$PATH ANCHORBOARD_HOME=/data PYTHONUNBUFFERED=1
COPY requirements.txt /source/
RUN python3 -m venv /opt/anchorboard && pip install --no-cache-dir --require-hashes --no-deps -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps --no-build-isolation /source

# Chromium sandboxes pages only for a user other than root.
RUN useradd --create-home anchorboard && install -d -o anchorboard -m 700 /data
USER anchorboard
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["anchorboard"]
CMD ["serve", "--host=0.0.0.0", "--jobs=0"]
