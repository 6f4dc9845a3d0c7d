name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          # The standard library is linked in, so a release needs its latest security fixes.
          check-latest: true
          cache: false
      - name: Check that the wrappers name this release's image
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$VERSION"
          make set-image IMAGE="$image"
          if ! git diff --exit-code; then
            echo "::error::Run make set-image IMAGE=$image, commit, and move the tag."
            exit 1
          fi
          echo "IMAGE=$image" >>"$GITHUB_ENV"
      - run: make dist
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Publish the images
        run: |
          flags="--platform linux/amd64,linux/arm64 --push --build-arg SOURCE=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          make image ENGINE="docker buildx" IMAGE_FLAGS="$flags"
          make image ENGINE="docker buildx" IMAGE_FLAGS="$flags" IMAGE_TARGET=tools IMAGE="$IMAGE-tools"
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          flags=(--verify-tag --generate-notes)
          [[ $VERSION != *-* ]] || flags+=(--prerelease)
          gh release create "$VERSION" "${flags[@]}" dist/*
