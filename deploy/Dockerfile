# From the repository's root: docker build -f deploy/Dockerfile -t watchkeeper .
ARG NODE_IMAGE=node:24-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
# On Node 22 and later SQLite comes prebuilt, so no install script and no compiler is needed.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts \
  && rm -r src machines \
  && chmod -R a+rX . \
  && chmod a+x dist/src/cli/main.js

FROM ${NODE_IMAGE}
COPY --from=build /app /app
# Iter8's chart runs `/bin/iter8 controllers`.
RUN ln -s /app/dist/src/cli/main.js /bin/watchkeeper \
  && ln -s /app/dist/src/cli/main.js /bin/iter8 \
  && install -d -o 65532 -g 65532 /state
# The state file is all that it writes.
ENV NODE_ENV=production XDG_STATE_HOME=/state
USER 65532:65532
ENTRYPOINT ["/bin/watchkeeper"]
CMD ["--help"]
