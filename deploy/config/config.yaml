## approvald's reviewers, channels and routes. As it comes, nothing here is active: the page and the
## terminal work without it. To use an example, take the one # off its lines.
## SIGHUP applies a change and cancels nothing. docs/configuration.md describes every key.

## Bots. Each needs its worker to run.
#channels:
#  telegram:
#    chats: [-1001234567890]    # shared chats, beside each reviewer's private one
#  qq: {}

## Routes name a group as "@sre". docs/teams.md explains votes and escalation.
#groups:
#  sre: [ana, ben, cy]
#  oncall: [dee]

## People in a group sign in with their work account. It needs APPROVALD_PUBLIC_URL.
#oidc:
#  issuer: https://id.example.com
#  client_id: approvald
#  client_secret_file: /etc/approvald/secrets/oidc
#  groups_claim: groups

## The first route that matches says who may answer, and where they are asked.
#routes:
#  - match: {agents: ["ci-*"]}
#    reviewers: ["@sre"]
#    approvals: 2               # different people, and never the one who asked
#    durable: true
#    escalate: [{after: 10m, reviewers: ["@oncall"], channels: [telegram]}]
#  - match: {agents: [billing], risks: [force-push, recursive-delete]}
#    reviewers: [ana]
#    channels: [telegram]
#    remind_after: 30m
#  - reviewers: [ana, ben]      # no match: everything else
#    channels: [telegram, qq]

## `approvalctl invite NAME` enrols browsers and chat accounts, so this section is seldom needed.
#reviewers:
#  ana:
#    accounts:
#      telegram: [4200001]      # the bot answers /id with it

#limits:
#  pending: 50000
#  pending_per_requester: 10000
#  requests_per_second: 10000
#  storage_mib_per_day: 100
