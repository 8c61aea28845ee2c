"""A CrewAI flow that a `crewai` harness can give tasks to. Serve it with: uvicorn flow:app --port 8001"""

import os

import litellm
from ag_ui_crewai import CopilotKitState, add_crewai_flow_fastapi_endpoint, copilotkit_stream
from crewai.flow.flow import Flow, start
from fastapi import FastAPI


class Coder(Flow[CopilotKitState]):
    @start()
    async def step(self):
        # The tools are the orchestrator's. It runs the calls in the task's checkout, and comes back with their results.
        request = {"messages": self.state.messages, "tools": self.state.copilotkit.actions}
        stream = await litellm.acompletion(model=os.environ["MODEL"], stream=True, **request)
        reply = await copilotkit_stream(stream)
        self.state.messages.append(reply.choices[0].message)


app = FastAPI()
add_crewai_flow_fastapi_endpoint(app, Coder(), "/")
