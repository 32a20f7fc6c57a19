#!/bin/sh
# Copies the working tree, less what git ignores, into the empty folder $1 as a repository with one commit.
# Unlike a clone, the copy holds uncommitted work.
set -eu

git ls-files --cached --others --exclude-standard | while IFS= read -r file; do
  if [ -e "$file" ]; then printf '%s\n' "$file"; fi
done | tar -cf - -T - | tar -xf - -C "$1"

cd "$1"
# The commit must not depend on this person's name, hooks or signing key.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init --quiet --initial-branch=main
git add --all
git -c user.name=Sidecall -c user.email=sidecall@example.com commit --quiet --message "Copy the working tree"
