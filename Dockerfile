FROM golang:1.26-trixie AS build
RUN go install github.com/google/go-licenses/v2@v2.0.1
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=""
ARG ACTION_ADDRESS=""
RUN bash .ci/licences.sh && \
    CGO_ENABLED=1 go build -trimpath -tags netgo,osusergo -o /assay \
      -ldflags "-s -w -X assay/internal/cli.version=$VERSION -X assay/internal/cli.ActionAddress=$ACTION_ADDRESS" ./cmd/assay

FROM debian:trixie-slim
# tini reaps what git leaves behind when it is stopped.
RUN apt-get update && \
    apt-get install --yes --no-install-recommends ca-certificates git tini && \
    rm -rf /var/lib/apt/lists/* && \
    useradd --uid 10001 --user-group --create-home --home-dir /data assay
COPY --from=build /assay /usr/local/bin/assay
COPY --from=build /src/LICENSE /src/THIRD_PARTY_LICENCES.txt /usr/share/doc/assay/

# The database and the git cache are under the home folder. Kubernetes wants the user as a number.
USER 10001:10001
ENV HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 3000

# The entry point runs any command, since a GitLab job hands it a shell.
ENTRYPOINT ["tini", "--"]
CMD ["assay", "serve", "--listen", "0.0.0.0:3000"]
