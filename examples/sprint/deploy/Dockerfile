# Not yet built with Docker or run on a cluster. From the repository's root:
#   docker build -f examples/sprint/deploy/Dockerfile -t sprint .
# The image holds the game server and, as /tickwire, the matchmaker.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/ ./examples/sprint ./cmd/tickwire

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
USER 65532:65532
EXPOSE 7777/udp 7777/tcp
ENTRYPOINT ["/sprint"]
CMD ["serve", "-agones", "-listen", ":7777", "-results", "/results"]
