"""Model providers, and how each is logged in to."""

from __future__ import annotations

# Any one of a provider's variables will do.
KEYS = {
    "openrouter": ("OPENROUTER_API_KEY", "OPENAI_API_KEY"),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai-api": ("OPENAI_API_KEY",),
    "gemini": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "nous": ("NOUS_API_KEY",),
    "alibaba": ("DASHSCOPE_API_KEY",),
    "alibaba-coding-plan": ("ALIBABA_CODING_PLAN_API_KEY", "DASHSCOPE_API_KEY"),
    "arcee": ("ARCEEAI_API_KEY",),
    "azure-foundry": ("AZURE_FOUNDRY_API_KEY",),
    "deepinfra": ("DEEPINFRA_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "fireworks": ("FIREWORKS_API_KEY",),
    "gmi": ("GMI_API_KEY",),
    "huggingface": ("HF_TOKEN",),
    "kilocode": ("KILOCODE_API_KEY",),
    "kimi-coding": ("KIMI_API_KEY", "KIMI_CODING_API_KEY"),
    "kimi-coding-cn": ("KIMI_CN_API_KEY",),
    "minimax": ("MINIMAX_API_KEY",),
    "minimax-cn": ("MINIMAX_CN_API_KEY",),
    "novita": ("NOVITA_API_KEY",),
    "nvidia": ("NVIDIA_API_KEY",),
    "ollama-cloud": ("OLLAMA_API_KEY",),
    "opencode-go": ("OPENCODE_GO_API_KEY",),
    "opencode-zen": ("OPENCODE_ZEN_API_KEY",),
    "stepfun": ("STEPFUN_API_KEY",),
    "tencent-tokenhub": ("TOKENHUB_API_KEY",),
    "upstage": ("UPSTAGE_API_KEY",),
    "xai": ("XAI_API_KEY",),
    "xiaomi": ("XIAOMI_API_KEY",),
    "zai": ("GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"),
}
# These open more than a model, so they count as a provider's keys only where it is the one in use.
SHARED_KEYS = {
    "copilot": ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"),
    "bedrock": ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AWS_REGION"),
    "lmstudio": ("LM_API_KEY",),
}
OAUTH = frozenset({"nous", "openai-codex", "xai-oauth", "qwen-oauth", "minimax-oauth"})
# An OAuth login that Hermes keeps in .env, and not in auth.json.
LOGIN_VARIABLES = {"anthropic": ("ANTHROPIC_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")}
# The parts of config.yaml that may name a provider's variable.
CONFIG_SECTIONS = (
    "model",
    "providers",
    "custom_providers",
    "fallback_model",
    "fallback_providers",
    "auxiliary",
    "delegation",
)

_ALL_KEYS = frozenset(name for names in KEYS.values() for name in names)


def is_provider_variable(name: str, provider: str) -> bool:
    return name in _ALL_KEYS or name in SHARED_KEYS.get(provider, ()) or _is_base_url(name)


def _is_base_url(name: str) -> bool:
    stem = name.removesuffix("_BASE_URL")
    return stem != name and (stem == "LM" or any(key.startswith(stem) for key in _ALL_KEYS))
