"""The parts of Jupyter's server that ``mtlab lab`` replaces."""

import asyncio
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

_BUSY_DELAY = 0.3  # seconds


class ThisInterpreter(KernelSpecManager):
    """Looks in no folder of kernels: the user's own "python3" may not have mtlab."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class QuietConnection(ZMQChannelsWebsocketConnection):
    """Tells the browser that a widget keeps the kernel busy only once that has lasted a while.

    At each change between busy and idle, JupyterLab draws its toolbar and status bar again and
    fetches another tab icon. For one move of a slider, that takes longer than the picture.
    """

    _busy: asyncio.TimerHandle | None = None

    def handle_outgoing_message(self, stream: str, outgoing_msg: list[Any]) -> None:
        """Pass a kernel's message on to the browser."""
        send, unpack = super().handle_outgoing_message, self.session.unpack
        _, parts = self.session.feed_identities(outgoing_msg)
        _signature, header, parent, _metadata, content = parts[:5]
        if unpack(header)["msg_type"] == "status" and unpack(parent).get("msg_type") == "comm_msg":
            self._drop_busy()
            if unpack(content)["execution_state"] == "busy":
                loop = asyncio.get_running_loop()
                self._busy = loop.call_later(_BUSY_DELAY, send, stream, outgoing_msg)
                return
        send(stream, outgoing_msg)

    def disconnect(self) -> Any:
        """Close the connection."""
        self._drop_busy()
        return super().disconnect()

    def _drop_busy(self) -> None:
        if self._busy is not None:
            self._busy.cancel()
