# Five nodes play a game of bingo. This shows alice's view, and exits with her status:
#
#   docker compose run --rm alice
x-node: &node
  build:
    context: .
    args: [GO_IMAGE, BASE_IMAGE]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  alice:
    <<: *node
    command: open friday --auto --nick alice --players 4 --out friday.tombola --peer /dns4/bob/tcp/4001
    # These come from your shell, when they are set there.
    environment:
      TOMBOLA_PACE: ${TOMBOLA_PACE:-200ms}
      TOMBOLA_DEADLINE:
      TOMBOLA_JSON:
      TOMBOLA_ROUNDS:
      TOMBOLA_RULES:
    volumes: ["alice:/data"]
    depends_on: [bob, carol, dave, erin]
  bob:
    <<: *node
    command: join friday --auto --nick bob --wait 5m
    volumes: ["bob:/data"]
  carol:
    <<: *node
    command: join friday --auto --nick carol --wait 5m --peer /dns4/bob/tcp/4001
    volumes: ["carol:/data"]
    depends_on: [bob]
  dave:
    <<: *node
    command: join friday --auto --nick dave --wait 5m --peer /dns4/bob/tcp/4001
    volumes: ["dave:/data"]
    depends_on: [bob]
  erin:
    <<: *node
    command: join friday --auto --nick erin --wait 5m --peer /dns4/bob/tcp/4001
    volumes: ["erin:/data"]
    depends_on: [bob]

# Docker can drop multicast on an internal network, so the nodes meet through bob.
networks:
  default:
    internal: true

volumes:
  alice:
  bob:
  carol:
  dave:
  erin:
