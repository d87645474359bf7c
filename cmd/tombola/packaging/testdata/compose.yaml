# Overrides compose.yaml. With the test's own arguments, the build is cached.
x-node: &node
  build:
    context: .
    args: [VERSION]
    network: ${BUILD_NETWORK}
  dns: 127.0.0.1 # so that no name is looked up outside

services:
  alice: *node
  bob: *node
  carol: *node
  dave: *node
  erin: *node
