display_information:
  name: approvald
  description: Asks you before an agent does something dangerous
features:
  bot_user:
    display_name: approvald
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /approvald
      description: See and answer requests for approval
      usage_hint: pending | deny ID [note] | grants | id | help
      should_escape: false
oauth_config:
  scopes:
    bot: [chat:write, commands, files:write, im:history, im:write]
settings:
  socket_mode_enabled: true
  token_rotation_enabled: false
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events: [message.im]
