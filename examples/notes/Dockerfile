# From the top of the repository: docker build -f examples/notes/Dockerfile -t notes:1 .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -o /notes ./examples/notes/server

FROM scratch
COPY --from=build /notes /notes
ENTRYPOINT ["/notes"]
