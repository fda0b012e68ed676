"""The server of a real federation: its folder, its SuperLink, and the Grid that a run drives it by.

It is assembled from the parts of Flower's SuperLink, which are no public API; that is why Flower is pinned to one minor
version. Unlike stock Flower, it has no call that transfers a bundle and no Control API: a run starts through a Unix
socket. A node opens no port, sends a fixed code for an exception, and gets its messages over a held request. No
request's body is read before its signature is checked.

A million volunteers would take about 1.3 CPU hours to accept and 300 GB. The inbox would be split by ticket over 16
machines, each of which projects and adds its own reports. A helper would have to answer their 16 lists as one, refusing
a seed that stands in two and adding its noise once. That is not built.
"""
