// Where the reader's photo comes from: a file that is chosen, dropped or pasted, or the camera.

const LONGEST_SIDE = 2048; // a larger photo is scaled down, so that it moves smoothly
const CAMERA_SIZE = 1.4; // enlarged by this, a face at arm's length about fills the outline

/** Make a picture the photo. A crop of the model's size starts exactly under the outline. */
function usePhoto(source, sourceWidth, sourceHeight, size = 1) {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(sourceWidth, sourceHeight));
  const [width, height] = [sourceWidth, sourceHeight].map((side) => Math.ceil(side * scale));
  const image = element("canvas", { width, height });
  const context = image.getContext("2d");
  context.fillStyle = "white"; // behind transparent parts, as in the library
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(source, 0, 0, width, height);
  stopCamera();
  change({ photo: { image, x: 0, y: 0, size, turn: 0 }, photoProblem: "" });
}

async function openFile(file) {
  if (state.section !== "photo") goTo("photo");
  // The library ignores colour profiles, so the page does too.
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" }).catch(() => null);
  if (!bitmap) {
    const problem = `${pathText(file.name)} is not a picture that this browser can read.`;
    return change({ photoProblem: `${problem} Choose a JPEG, PNG or WebP file.` });
  }
  usePhoto(bitmap, bitmap.width, bitmap.height);
  bitmap.close();
}

const CAMERA_PROBLEMS = {
  NotAllowedError: "The browser does not let this page use the camera. Allow it",
  NotFoundError: "No camera was found. Connect one",
  NotReadableError: "The camera does not answer. Close any other program that uses it",
};

async function startCamera() {
  const video = element("video", { muted: true, playsInline: true });
  change({ camera: video, photoProblem: "" });
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } });
    // The reader may have cancelled while the browser was asking for permission.
    if (state.camera !== video) return release(video);
    await video.play();
    change({ cameraIsReady: true });
    byId("take-picture").focus();
  } catch (error) {
    if (state.camera !== video) return;
    stopCamera();
    const problem =
      CAMERA_PROBLEMS[error.name] ??
      "The camera is not available. Open the page from disk or by https";
    change({ photoProblem: `${problem}, or choose a picture.` });
  }
}

const release = (video) => video?.srcObject?.getTracks().forEach((track) => track.stop());

function stopCamera() {
  release(state.camera);
  change({ camera: null, cameraIsReady: false });
}

function setUpPhotoSources() {
  const input = byId("photo-file");
  byId("choose-photo").onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) openFile(input.files[0]);
    input.value = ""; // so that the same file can be chosen again
  };
  addEventListener("paste", ({ clipboardData: { files } }) => files.length && openFile(files[0]));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault(); // or the browser would leave the page to show the file
    if (event.dataTransfer.files.length) openFile(event.dataTransfer.files[0]);
    else change({ photoProblem: "That was no file. Save the picture, and then drop it here." });
  });

  byId("use-camera").onclick = startCamera;
  byId("stop-camera").onclick = stopCamera;
  byId("take-picture").onclick = () => {
    const video = state.camera;
    usePhoto(video, video.videoWidth, video.videoHeight, CAMERA_SIZE);
  };
  follow(() => {
    byId("photo-sources").hidden = state.camera !== null;
    byId("camera-controls").hidden = state.camera === null;
    byId("take-picture").disabled = !state.cameraIsReady;
  });
  followText("photo-problem", () => state.photoProblem);
}
