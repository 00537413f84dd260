"""The cells of an agent with 19 nodes, for the manual's picture and for the benchmarks."""

PARTS = """\
from pydantic import BaseModel
from designer import Define, Designer, E, V
from designer.chat import Chat, ScriptedModel

class Work(BaseModel):
    question: str = ""
    docs: list[str] = []
    draft: str = ""
    feedback: str = ""
    tries: int = 0

PAGES = ["Kettles have a two-year warranty.", "Returns are free for 30 days."]
router = ScriptedModel(lambda messages: "vector")
writer = ScriptedModel(["It is covered for five years.", "It is covered for two years."])

def guardrail(question): return "unsafe" if "password" in question else "safe"
def refuse(verdict): return "I cannot help with that."
def search(question): return PAGES
def rerank(docs): return sorted(docs)
def grade(docs, question): return [doc for doc in docs if "warranty" in doc]
def run_sql(answer): return []
def check_grounded(draft, docs): return "grounded" if "two" in draft else "Keep to the documents."
def check_answers(draft): return "useful"
def cite(draft, docs): return f"{draft} [{len(docs)}]"
"""
RAG = """\
with Define("adaptive rag", type="decision", state=Work) as Rag:
    V("Start", outputs=["State/question", "guardrail"])
    V("guardrail", guardrail, outputs=[("refuse", lambda verdict: verdict == "unsafe"), "route(_)"])
    V("refuse", refuse, outputs=["End"])
    V("route", Chat(router, "Route {{question}}"), inputs=["State/question(question)"], outputs=["small_talk(_)"])
    E("route->retrieve(_)", cond=lambda reply: reply["content"] == "vector")
    E("route->web_search(_)", cond=lambda reply: reply["content"] == "web")
    E("route->write_sql(_)", cond=lambda reply: reply["content"] == "sql")
    V("small_talk", Chat(writer, "{{question}}"), inputs=["State/question(question)"], outputs=["End(0=content)"])

    V("retrieve", search, inputs=["State/question"], outputs=["rerank"])
    V("rerank", rerank, outputs=["grade_docs"])
    V("grade_docs", grade, inputs=["State/question(question)"], outputs=["State/docs", "rewrite_query(_)"])
    E("grade_docs->generate(_)", cond=lambda docs: len(docs) > 0)
    V("rewrite_query", Chat(writer, "Rewrite {{question}}"), inputs=["State/question(question)"])
    V("rewrite_query", outputs=["State/question(0=content)", "web_search(_)"])
    V("web_search", search, inputs=["State/question"], outputs=["State/docs", "generate(_)"])

    V("write_sql", Chat(writer, "SQL for {{question}}"), inputs=["State/question(question)"])
    E("write_sql->approve_sql(0=content)")
    V("approve_sql", is_break=True, outputs=[("run_sql", lambda answer: answer == "yes"), "write_sql(_)"])
    V("run_sql", run_sql, outputs=["State/docs", ("write_sql(_)", lambda rows: "error" in rows), "generate(_)"])

    V("generate", Chat(writer, "{{question}} {{docs}} {{feedback}}"))
    V("generate", inputs=["State/question(question)", "State/docs(docs)", "State/feedback(feedback)"])
    V("generate", outputs=["State/draft(0=content)", "check_grounded(draft=content)"])
    V("check_grounded", check_grounded, inputs=["State/docs(docs)"], outputs=["State/feedback", "count_try(_)"])
    E("check_grounded->check_answers(_)", cond=lambda verdict: verdict == "grounded")
    V("count_try", lambda n: n + 1, inputs=["State/tries"], outputs=["State/tries", "generate(_)"])
    E("count_try->escalate(_)", cond=lambda n: n >= 3)
    V("check_answers", check_answers, inputs=["State/draft"], outputs=["rewrite_query(_)"])
    E("check_answers->add_citations(_)", cond=lambda verdict: verdict == "useful")
    V("escalate", is_break=True, outputs=["End"])
    V("add_citations", cite, inputs=["State/draft(draft)", "State/docs(docs)"], outputs=["End"])
"""
EDITOR = 'Designer(Rag, "How long is my kettle covered?")'
