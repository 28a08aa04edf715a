# A Slack app for kedabot over HTTP. Replace kedabot.example.com with the host that reaches KEDABOT_LISTEN.
display_information:
  name: KEDA
  description: Pause, freeze and resume KEDA autoscaling
features:
  bot_user:
    display_name: keda
  app_home:
    home_tab_enabled: true # each person's own pauses and windows
    messages_tab_enabled: true # reminders come here when the bot is not in the channel
    messages_tab_read_only_enabled: false # and commands can be typed here
  slash_commands:
    - command: /keda
      description: Pause, freeze and resume autoscaling
      usage_hint: pause checkout at 0 for 2h because migration
      should_escape: true
      url: https://kedabot.example.com/slack/commands
oauth_config:
  scopes:
    bot:
      - commands
      - app_mentions:read # commands in threads
      - im:history # commands in the bot's own direct messages
      - chat:write
      - users:read # refuse guests and outsiders; read a time zone
      - usergroups:read # userGroups and allow lists in the config
      - channels:read # check membership for a click in a direct message
      - groups:read
settings:
  socket_mode_enabled: false
  token_rotation_enabled: false
  interactivity:
    is_enabled: true
    request_url: https://kedabot.example.com/slack/interactions
    message_menu_options_url: https://kedabot.example.com/slack/interactions
  event_subscriptions:
    request_url: https://kedabot.example.com/slack/events
    bot_events: [app_mention, app_home_opened, message.im]
