# shellcheck shell=bash
# Recorded provider streams are third-party data, kept beside the checkout. Without them their test skips.
if [ -z "${STOKER_STREAMS:-}" ] && [ -f ../shared/streams/expected.json ]; then
  STOKER_STREAMS=$(cd ../shared/streams && pwd)
  export STOKER_STREAMS
fi
