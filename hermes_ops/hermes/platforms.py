"""The messaging platforms, by the variables that hold their credentials."""

# A platform is configured once its variable has a value.
PLATFORM_TOKENS = {
    "telegram": "TELEGRAM_BOT_TOKEN",
    "discord": "DISCORD_BOT_TOKEN",
    "slack": "SLACK_BOT_TOKEN",
    "mattermost": "MATTERMOST_TOKEN",
    "matrix": "MATRIX_ACCESS_TOKEN",
    "weixin": "WEIXIN_TOKEN",
}
# A platform gives each of these to one running bot at a time.
MESSAGING_TOKENS = (*PLATFORM_TOKENS.values(), "SLACK_APP_TOKEN", "LINE_CHANNEL_ACCESS_TOKEN")
