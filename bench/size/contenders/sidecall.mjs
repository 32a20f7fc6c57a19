export {
  ChatOverlay,
  ChatOverlayProvider,
  createChatOverlay,
  defineWidget,
  useFrontendTool,
  useHumanTool,
} from "sidecall/react";
