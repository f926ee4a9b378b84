"""LLM teachers: the client, its cache and budget, and the checks on what they write."""

from tsllm.pipelines.teachers.checks import Evidence
from tsllm.pipelines.teachers.drafts import Draft, Outcome, Quote, was_unanswered
from tsllm.pipelines.teachers.exchange import Reply, Request, digest
from tsllm.pipelines.teachers.options import Teacher, parse_teachers, worker_count
from tsllm.pipelines.teachers.pool import TeacherPool, UserCachePool, replies_of, shared_pool
from tsllm.pipelines.teachers.purchase import Purchase

__all__ = [
    "Draft",
    "Evidence",
    "Outcome",
    "Purchase",
    "Quote",
    "Reply",
    "Request",
    "Teacher",
    "TeacherPool",
    "UserCachePool",
    "digest",
    "parse_teachers",
    "replies_of",
    "shared_pool",
    "was_unanswered",
    "worker_count",
]
