# Gates a pull request that changes the Kubernetes version in .kubernetes-version.
# Save it as .github/workflows/upgrade-gate.yaml, and pin podstall to a commit.
name: upgrade gate

# There is no `paths` filter: a required check whose workflow never starts blocks
# the pull request for ever. The first job looks at the file instead.
on: pull_request

permissions:
  contents: read

jobs:
  versions:
    runs-on: ubuntu-24.04
    outputs:
      pair: ${{ steps.read.outputs.pair }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - id: read
        # The checkout is the pull request's merge commit, whose first parent is its base.
        run: |
          old=$(git show HEAD^1:.kubernetes-version | tr -cd '0-9a-z.-')
          new=$(tr -cd '0-9a-z.-' < .kubernetes-version)
          if [ "$old" != "$new" ]; then
            echo "pair=$old,$new" >> "$GITHUB_OUTPUT"
          fi

  # Every shard runs both versions, so a slow runner slows both alike.
  trials:
    needs: versions
    if: needs.versions.outputs.pair != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: podstall/podstall@main
        with:
          scenario: upgrade-gate
          args: --kubernetes ${{ needs.versions.outputs.pair }} --trials 12
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}

  # Make this job the required check. It always runs, as a skipped job would count
  # as a pass. It passes at once if the version is unchanged, and never if a shard is missing.
  verdict:
    needs: [versions, trials]
    if: always()
    runs-on: ubuntu-24.04
    permissions:
      pull-requests: write
    steps:
      - name: Fail if the versions could not be read
        if: needs.versions.result != 'success'
        run: exit 1
      - id: podstall
        if: needs.versions.outputs.pair != ''
        uses: podstall/podstall@main
      - name: Post the summary
        # A pull request from a fork gets a token that cannot comment.
        if: ${{ !cancelled() && steps.podstall.outputs.exit-code != '' && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          SUMMARY: ${{ steps.podstall.outputs.results }}/summary.md
        run: |
          if [ -f "$SUMMARY" ]; then
            gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file "$SUMMARY"
          fi
