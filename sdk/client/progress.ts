/** A `fetch` for one POST that tells how much of its body has gone, as only XMLHttpRequest can. Node has none. */
export function fetchWithProgress(onProgress: (share: number) => void): typeof fetch | undefined {
  if (!globalThis.XMLHttpRequest) return undefined;
  return (url, { headers, body, signal, credentials } = {}) =>
    new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("POST", url as string);
      request.responseType = "blob";
      request.withCredentials = credentials === "include";
      for (const [name, value] of new Headers(headers)) request.setRequestHeader(name, value);
      request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
      request.onloadend = () => {
        const { status, response } = request;
        if (!status) return reject(signal?.reason ?? new Error("the upload was cut"));
        const lines = request.getAllResponseHeaders().matchAll(/(.+?): (.*)/g);
        const headers = [...lines].map((line) => line.slice(1) as [string, string]);
        resolve(new Response(response.size ? response : null, { status, headers }));
      };
      signal?.throwIfAborted();
      signal?.addEventListener("abort", () => request.abort());
      request.send(body as XMLHttpRequestBodyInit);
    });
}
