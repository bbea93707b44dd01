package android.text

object InputType {
    const val TYPE_MASK_CLASS = 0xf
    const val TYPE_MASK_VARIATION = 0xff0
    const val TYPE_CLASS_TEXT = 1
    const val TYPE_TEXT_VARIATION_URI = 0x10
    const val TYPE_TEXT_VARIATION_EMAIL_ADDRESS = 0x20
    const val TYPE_TEXT_VARIATION_PASSWORD = 0x80
    const val TYPE_TEXT_VARIATION_VISIBLE_PASSWORD = 0x90
    const val TYPE_TEXT_VARIATION_WEB_EMAIL_ADDRESS = 0xd0
    const val TYPE_TEXT_VARIATION_WEB_PASSWORD = 0xe0
    const val TYPE_TEXT_FLAG_CAP_SENTENCES = 0x4000
    const val TYPE_TEXT_FLAG_NO_SUGGESTIONS = 0x80000
}
