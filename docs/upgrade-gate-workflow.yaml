# Gates a pull request that changes the Kubernetes version in .kubernetes-version.
# Save it as .github/workflows/upgrade-gate.yaml.
name: upgrade gate

on:
  pull_request:
    paths: [.kubernetes-version]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          # Name your own copy if you keep one, and pin `ref` to a commit.
          repository: podstall/podstall
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make build
      - uses: actions/upload-artifact@v4
        with:
          name: podstall
          path: bin/podstall

  # Every shard runs both versions, so a slow runner slows both alike.
  trials:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: podstall
          path: ${{ runner.temp }}
      - name: Run this shard's rounds
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # The checkout is the pull request's merge commit, whose first parent is its base.
        run: |
          old=$(git show HEAD^1:.kubernetes-version)
          new=$(cat .kubernetes-version)
          chmod +x "$RUNNER_TEMP/podstall"
          sudo "$RUNNER_TEMP/podstall" run upgrade-gate --kubernetes "$old,$new" \
            --trials 12 --seed "$GITHUB_RUN_NUMBER" --shard "$SHARD" --out "$RUNNER_TEMP/shard"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          overwrite: true

  # Make this job the required check. A shard that is missing keeps it from passing.
  verdict:
    needs: trials
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: podstall
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Judge the merged shards
        run: |
          chmod +x podstall
          ./podstall report shards --format html > report.html
          ./podstall compare shards --format markdown > summary.md
      - name: Post the summary
        if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          # A pull request from a fork gets a token that cannot comment.
          FORK: ${{ github.event.pull_request.head.repo.fork }}
        run: |
          cat summary.md >> "$GITHUB_STEP_SUMMARY"
          if [ "$FORK" != true ]; then
            gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file summary.md
          fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.html
          overwrite: true
