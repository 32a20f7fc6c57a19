import * as limits from "../contract/limits.js";

/** A PNG past this is a photograph, which JPEG holds in a tenth of the bytes. */
const largestPng = 2 * 1024 * 1024;

/**
 * Draws an image afresh: upright, within the limit, and with none of its metadata, such as where it was taken.
 * Undefined if the browser cannot read it.
 */
export async function redraw(file: File, isPhotograph: boolean): Promise<File | undefined> {
  const image = await createImageBitmap(file).catch(() => undefined);
  if (!image) return undefined;
  const scale = Math.min(1, limits.imagePixels / Math.max(image.width, image.height));
  const [width, height] = [Math.max(1, Math.round(image.width * scale)), Math.max(1, Math.round(image.height * scale))];
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, width, height);
  image.close();
  // A screenshot's small letters stay sharp.
  const png = isPhotograph ? undefined : await canvas.convertToBlob({ type: "image/png" });
  if (png && png.size <= largestPng) return named(png, file.name, /\.png$/i, "png");
  // JPEG would make what is transparent black.
  Object.assign(context, { globalCompositeOperation: "destination-over", fillStyle: "white" });
  context.fillRect(0, 0, width, height);
  return named(await canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 }), file.name, /\.jpe?g$/i, "jpg");
}

function named(blob: Blob, name: string, isRight: RegExp, extension: string): File {
  return new File([blob], isRight.test(name) ? name : `${name.replace(/\.[a-z]{3,4}$/i, "")}.${extension}`, blob);
}
